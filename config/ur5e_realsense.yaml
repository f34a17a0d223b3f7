# An example: a UR5e under ur_robot_driver, a Robotiq gripper and a RealSense with align_depth.enable:=true.
# It has not met that hardware. Check every name against your own robot, then:
#
#   ros2 launch setdown rgbd.launch.py params_file:=ur5e_realsense.yaml rviz:=true \
#     depth:=/camera/camera/aligned_depth_to_color/image_raw \
#     depth_info:=/camera/camera/aligned_depth_to_color/camera_info \
#     color:=/camera/camera/color/image_raw \
#     wrench:=/force_torque_sensor_broadcaster/wrench
#
# Some releases of the UR driver call that last topic ft_data.

/**/clutter_segmenter:
  ros__parameters:
    # Only if the arm is mounted upright.
    level_frame: base_link

/**/placement_planner:
  ros__parameters:
    base_frame: base_link
    # From the flange to between the fingertips. `setdown setup` measures it in your URDF.
    tool_frame: tool0
    tool_offset: [0.0, 0.0, 0.164, 0.0, 0.0, 0.0]

/**/placement_server:
  ros__parameters:
    base_frame: base_link
    tool_frame: tool0
    tool_offset: [0.0, 0.0, 0.164, 0.0, 0.0, 0.0]
    trajectory_action: /scaled_joint_trajectory_controller/follow_joint_trajectory
    gripper_action: /robotiq_gripper_controller/gripper_cmd
    # Slow for the first trials. Measure your arm's stiffness: this is a cautious guess.
    arm_stiffness: 30000.0
    speed_share: 0.15
    tool_speed: 0.15
