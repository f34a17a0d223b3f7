"""The ament_python package. The version floors are those of ROS 2 Jazzy on Ubuntu 24.04."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

PACKAGES = ["clutter_perception", "placement_planner", "recognition", "setdown"]


class BuildWithKernels(build_py):
    """Adds the machine code of a first plan, where `clutter_perception.compiled` looks for it.
    If that fails, the kernels are compiled on first use."""

    def run(self) -> None:
        super().run()
        if getattr(self, "editable_mode", False):
            return
        cache = Path(self.build_lib).resolve().with_name("kernels")
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", "-m", "setdown.warm_up"]
        if subprocess.run(command, cwd=self.build_lib, env=environment).returncode:
            self.warn("the kernels are left to be compiled on first use")
        built = Path(self.build_lib, "clutter_perception", "built_kernels")
        built.mkdir(exist_ok=True)
        for path in cache.rglob("*.nb[ic]"):
            shutil.copy(path, built)


setup(
    name="setdown",
    version="0.3.0",
    description="Finds a safe spot on a cluttered table and sets an object down on it.",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(
        include=[pattern for name in PACKAGES for pattern in (name, f"{name}.*")]
    ),
    cmdclass={"build_py": BuildWithKernels},
    package_data={
        "": ["*.html", "*.js", "*.css", "*.cpp", "*.xml", "*.urdf", "*.npz", "definitions/*/*.msg"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/setdown"]),
        ("share/setdown", ["package.xml"]),
        ("share/setdown/launch", [str(path) for path in Path("launch").glob("*.py")]),
        ("share/setdown/config", [str(path) for path in Path("config").glob("*.*")]),
    ],
    install_requires=[
        "dynamixel-sdk>=3.7",
        "huggingface-hub>=0.23",
        "jinja2>=3.1",
        "lz4>=4",
        "matplotlib>=3.6",
        "mcap>=1.2",
        "numba>=0.59",
        "numpy>=1.26",
        "onnx>=1.16",
        "onnxruntime>=1.18",
        "open3d-cpu>=0.19; platform_machine == 'x86_64'",
        "open3d>=0.19; platform_machine != 'x86_64'",
        "opencv-python-headless>=4.6",
        "pillow>=10",
        "pin>=2.7",
        "python-neo-lzf>=0.3",
        "pyyaml>=6",
        "rosbags>=0.11",
        "safetensors>=0.4",
        "scikit-learn>=1.4",
        "scipy>=1.11",
        "threadpoolctl>=3",
        "tqdm>=4.66",
        "trimesh>=4",
        "xacro>=2",
        "zstandard>=0.22",
    ],
    # colcon runs pytest only for a package that names it.
    extras_require={
        "sim": ["mujoco>=3.3.7"],
        "test": ["hypothesis", "pytest", "pytest-timeout"],
        "trees": ["py-trees>=2.2"],
        "train": ["jax>=0.4.30", "optax>=0.2"],
    },
    entry_points={
        "console_scripts": [
            "setdown = setdown.cli.main:main",
            "tilt_servo = clutter_perception.nodes.tilt_servo:main",
            "scan_assembler = clutter_perception.nodes.scan_assembler:main",
            "camera_registration = clutter_perception.nodes.camera_registration:main",
            "calibrated_transforms = clutter_perception.nodes.calibrated_transforms:main",
            "clutter_segmenter = clutter_perception.nodes.clutter_segmenter:main",
            "object_recognizer = recognition.nodes.object_recognizer:main",
            "placement_planner = placement_planner.nodes.placement_planner:main",
            "placement_server = placement_planner.nodes.placement_server:main",
            "simulated_robot = setdown.simulation.nodes.simulated_robot:main",
            "bag_launch_arguments = setdown.bags.launch_arguments:main",
        ]
    },
)
