// The 3D view. It draws into a depth buffer of its own, so it works where WebGL does not.
function showClouds(clouds, labelColors) {
  const canvas = document.getElementById("cloud");
  const slider = document.getElementById("frame");
  const tint = document.getElementById("tint");
  const context = canvas.getContext("2d");
  const { width, height } = canvas;
  const view = { yaw: 0, pitch: 0.7, zoom: 1 };
  const DOT = 3;
  const unpack = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  let cloud, millimetres, colorsAndLabels;

  // From metres to [column, row, distance].
  function projection() {
    const [sinYaw, cosYaw] = [Math.sin(view.yaw), Math.cos(view.yaw)];
    const [sinPitch, cosPitch] = [Math.sin(view.pitch), Math.cos(view.pitch)];
    const away = (2.4 * cloud.radius) / view.zoom;
    return (x, y, z) => {
      const right = cosYaw * x - sinYaw * y;
      const ahead = sinYaw * x + cosYaw * y;
      const distance = away + cosPitch * ahead - sinPitch * z;
      const scale = (1.4 * height) / distance;
      return [width / 2 + scale * right, height / 2 - scale * (sinPitch * ahead + cosPitch * z), distance];
    };
  }

  function colorOf(index) {
    const label = colorsAndLabels[4 * index + 3];
    const channel = (k) => {
      const own = colorsAndLabels[4 * index + k];
      return tint.checked ? (own + labelColors[label][k]) >> 1 : own;
    };
    return 0xff000000 | (channel(2) << 16) | (channel(1) << 8) | channel(0);
  }

  function drawPoints(project) {
    const image = context.createImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer).fill(0xff1e1e1e);
    const nearest = new Float32Array(width * height).fill(Infinity);
    for (let index = 0; 3 * index < millimetres.length; index++) {
      const at = 3 * index;
      const [x, y, distance] = project(millimetres[at] / 1000, millimetres[at + 1] / 1000, millimetres[at + 2] / 1000);
      if (!(distance > 0.05 && x >= 0 && y >= 0 && x < width - DOT && y < height - DOT)) continue;
      const color = colorOf(index);
      for (let cell = 0; cell < DOT * DOT; cell++) {
        const pixel = ((y | 0) + ((cell / DOT) | 0)) * width + (x | 0) + (cell % DOT);
        if (distance < nearest[pixel]) {
          nearest[pixel] = distance;
          pixels[pixel] = color;
        }
      }
    }
    context.putImageData(image, 0, 0);
  }

  function drawSpots(project) {
    context.font = "bold 15px sans-serif";
    context.textAlign = "center";
    context.lineWidth = 2;
    cloud.spots.forEach(([x, y, z], rank) => {
      const [foot, head] = [project(x, y, z), project(x, y, z + 0.06)];
      if (Math.min(foot[2], head[2]) < 0.05) return;
      context.strokeStyle = context.fillStyle = rank ? "white" : "#ffe600";
      context.beginPath();
      context.moveTo(foot[0], foot[1]);
      context.lineTo(head[0], head[1]);
      context.stroke();
      context.fillText(rank + 1, head[0], head[1] - 4);
    });
  }

  function change(yaw = 0, pitch = 0, zoom = 1) {
    view.yaw += yaw;
    view.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, view.pitch + pitch));
    view.zoom = Math.max(0.1, Math.min(10, view.zoom * zoom));
    const project = projection();
    drawPoints(project);
    drawSpots(project);
  }

  function select() {
    const chosen = Number(slider.value);
    document.querySelectorAll("article").forEach((article, index) => (article.hidden = index !== chosen));
    cloud = clouds[chosen];
    millimetres = new Int16Array(unpack(cloud.millimetres).buffer);
    colorsAndLabels = unpack(cloud.colorsAndLabels);
    change();
  }

  const KEYS = {
    ArrowLeft: [-0.1], ArrowRight: [0.1], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1], "+": [0, 0, 1.2], "-": [0, 0, 1 / 1.2],
  };
  let dragged = null;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    dragged = event;
  };
  canvas.onpointerup = canvas.onpointercancel = () => (dragged = null);
  canvas.onpointermove = (event) => {
    if (!dragged) return;
    change((event.clientX - dragged.clientX) / 150, (event.clientY - dragged.clientY) / 150);
    dragged = event;
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    change(0, 0, event.deltaY < 0 ? 1.1 : 1 / 1.1);
  };
  canvas.onkeydown = (event) => {
    if (!(event.key in KEYS)) return;
    event.preventDefault();
    change(...KEYS[event.key]);
  };
  tint.onchange = () => change();
  slider.oninput = select;
  select();
}
