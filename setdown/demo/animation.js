const [view, chart, slider, button, label] =
  ["motion", "force", "motion-time", "motion-play", "motion-phase"].map(id => document.getElementById(id));
// The first view is from the arm's side, so that it does not hide the hand.
const camera = { yaw: 1.2 * Math.sign(animation.bearing) - animation.bearing, pitch: 0.45, centre: [380, 0, 230], scale: 0.58 };
let playing = true;

function project([x, y, z]) {
  const [a, b, c] = [x - camera.centre[0], y - camera.centre[1], z - camera.centre[2]];
  const right = a * Math.sin(-camera.yaw) - b * Math.cos(camera.yaw);
  const ahead = a * Math.cos(camera.yaw) + b * Math.sin(-camera.yaw);
  const up = ahead * Math.sin(camera.pitch) + c * Math.cos(camera.pitch);
  const depth = ahead * Math.cos(camera.pitch) - c * Math.sin(camera.pitch);
  return [view.width / 2 + camera.scale * right, view.height / 2 - camera.scale * up, depth];
}

function outline(points) {
  const half = sorted => sorted.reduce((hull, p) => {
    while (hull.length > 1) {
      const [a, b] = hull.slice(-2);
      if ((b[0] - a[0]) * (p[1] - a[1]) > (b[1] - a[1]) * (p[0] - a[0])) break;
      hull.pop();
    }
    return [...hull, p];
  }, []);
  points.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(points), ...half(points.reverse())];
}

function drawMotion(poses) {
  const pen = view.getContext("2d");
  pen.clearRect(0, 0, view.width, view.height);
  animation.points.forEach((point, index) => {
    const [x, y] = project(point);
    pen.fillStyle = `rgb(${animation.colors[index]})`;
    pen.fillRect(x - 2, y - 2, 4, 4);
  });
  const solids = animation.bodies.map((body, index) => {
    const m = poses[index];
    const moved = ([x, y, z]) => [0, 4, 8].map(r => (m[r] * x + m[r + 1] * y + m[r + 2] * z) / 1000 + m[r + 3]);
    const corners = body.vertices.map(vertex => project(moved(vertex)));
    return { corners, color: body.color, depth: corners.reduce((sum, p) => sum + p[2], 0) / corners.length };
  });
  pen.strokeStyle = "#333";
  for (const solid of solids.sort((a, b) => b.depth - a.depth)) {
    pen.beginPath();
    outline(solid.corners).forEach(([x, y]) => pen.lineTo(x, y));
    pen.fillStyle = `rgb(${solid.color.map(value => 255 * value)})`;
    pen.fill();
    pen.stroke();
  }
  Object.assign(pen, { font: "15px sans-serif", fillStyle: "#fff", strokeStyle: "#000" });
  for (const [name, place] of animation.names) {
    pen.strokeText(name, ...project(place).slice(0, 2));
    pen.fillText(name, ...project(place).slice(0, 2));
  }
}

function drawForce(now) {
  const pen = chart.getContext("2d");
  const most = animation.trace.reduce((top, row) => Math.max(top, row[1], row[2]), 4) + 2;
  const x = time => 45 + (chart.width - 55) * time / animation.trace.at(-1)[0];
  const y = force => chart.height - 10 - (chart.height - 45) * (force + 3) / (most + 3);
  const line = (color, points) => {
    pen.strokeStyle = color;
    pen.beginPath();
    points.forEach(point => pen.lineTo(...point));
    pen.stroke();
  };
  const mark = (color, time) => line(color, [[x(time), 0], [x(time), chart.height]]);
  pen.clearRect(0, 0, chart.width, chart.height);
  Object.assign(pen, { font: "13px sans-serif", fillStyle: "#ccc" });
  for (let force = 0; force < most; force += 2 * Math.ceil(most / 10)) {
    line("#333", [[45, y(force)], [chart.width, y(force)]]);
    pen.fillText(`${force} N`, 6, y(force) + 4);
  }
  animation.phases.forEach(([name, time], index) => {
    mark("#444", time);
    pen.fillText(name, x(time) + 3, 14 + 15 * (index % 2));
  });
  if (animation.has_wrench) line("#5aa9ff", animation.trace.map(row => [x(row[0]), y(row[1])]));
  line("#ff9a3c", animation.trace.map(row => [x(row[0]), y(row[2])]));
  if (animation.release !== null) mark("#4cd964", animation.release);
  mark("#fff", now);
}

function draw() {
  const now = slider.valueAsNumber * animation.period;
  drawMotion(animation.pictures[slider.valueAsNumber]);
  drawForce(now);
  label.value = `${now.toFixed(1)} s ${animation.phases.findLast(([, time]) => time <= now)?.[0] ?? ""}`;
}

function play(wanted) {
  playing = wanted;
  button.textContent = playing ? "Pause" : "Play";
}

button.onclick = () => play(!playing);
slider.oninput = () => { play(false); draw(); };
view.onpointermove = event => {
  if (!event.buttons) return;
  camera.yaw += event.movementX / 200;
  camera.pitch = Math.min(1.55, Math.max(0, camera.pitch + event.movementY / 200));
  draw();
};
setInterval(() => {
  if (!playing) return;
  slider.value = (slider.valueAsNumber + 1) % animation.pictures.length;
  draw();
}, 1000 * animation.period);
draw();
