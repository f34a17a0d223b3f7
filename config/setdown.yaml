# Every parameter at its default. Copy this file, or only the lines you change, and pass it as params_file.
# 'make reference' writes it from the code. ROS cannot read an empty list, so those are commented out.

/**/calibrated_transforms:
  ros__parameters:
    # the folder that 'setdown calibrate' wrote
    calibration: ""

/**/camera_registration:
  ros__parameters:
    # seconds between a sweep's middle and the image that may colour it (0 to 600)
    max_image_gap: 5.0
    # whether images still have their lens distortion; auto: unless the topic's name has 'rect' (auto, raw, rectified)
    lens: "auto"
    # where up comes from: the z axis of upright_frame, the floor in the sweep, or floor_points (tf, floor, points)
    level_by: "tf"
    # a frame whose z axis points up; if TF has none, the floor is used
    upright_frame: "base_link"
    # x, y and z of three points on the floor, in the frame of the cloud
    floor_points: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    # the folder that 'setdown calibrate' wrote
    calibration: ""

/**/clutter_segmenter:
  ros__parameters:
    # how surface is told from clutter (default, schuster-range, schuster-color, schuster-all, schuster, schuster-robot, baseline)
    method: "default"
    # a model file from 'setdown train', in place of the shipped one
    model: ""
    # which of the listed surfaces to use, from 0, even the floor; -1 for the work surface (-1 to 99)
    surface: -1
    # offer spots even with no usable colour, where paper and flat things cannot be seen
    geometry_only: false
    # a folder with DINOv2-small's model.safetensors, in place of the hub's copy
    weights: ""
    # metres in one unit of the depth or the cloud, such as 0.001 (1000 means the same); 0: millimetres for integers, metres for floats (0 to 1e+06)
    depth_scale: 0.0
    # whether depth is measured along the camera's axis or along each ray; auto: the axis, unless that bends what is flat (auto, axis, ray)
    depth_along: "auto"
    # accept a principal point far from the image's middle, as after cropping
    off_center: false
    # whether images still have their lens distortion; auto: unless the topic's name has 'rect' (auto, raw, rectified)
    lens: "auto"
    # a TF frame whose z points up
    level_frame: ""
    # with no level_frame, the first of these that TF joins to the sensor gives up; with none of them, up is found from the data
    level_frames: ["base_footprint", "base_link", "odom", "map", "world"]
    # a level TF frame whose origin is on the floor, such as base_footprint
    floor_frame: ""
    # with no floor_frame, the first of these that TF joins to the sensor gives the floor
    floor_frames: ["base_footprint"]
    # the colour camera's TF frame, if its images name the depth's but are not registered
    color_frame: ""
    # the sensor's TF frame, for a cloud that has been moved into another frame
    sensor_frame: ""
    # seconds by which a depth image and its colour image may differ (0 to 10)
    max_stamp_gap: 0.1
    # pair depth images with colour; without it, flat things such as paper are missed
    use_color: true
    # metres around the robot's own shape that are cut from the scan (0 to 0.2)
    robot_padding: 0.025
    # how depth images arrive (raw, compressedDepth)
    depth_transport: "raw"
    # how colour images arrive (raw, compressed)
    color_transport: "raw"

/**/scan_assembler:
  ros__parameters:
    # the scanner's own axis that it turns about: y nods, x rolls (x, y)
    tilt_axis: "y"
    # sweeps are gathered in the first of these that TF links to the scanner
    fixed_frames: ["odom", "base_link", "tilt_mount"]
    # seconds that a scan waits for its TF (0 to 30)
    tf_wait: 0.5
    # seconds without tilting, or without scans, that end a sweep (0.1 to 30)
    rest_time: 1.0
    # radians that the scanner must tilt for a cloud (0.02 to 6.3)
    min_sweep: 0.15
    # drop the false points that hang behind edges
    remove_veiling: true
    # make the scanner's TF from the joint in joint_states, where nothing else publishes it
    tilt_from_joint_states: false
    # the tilt's name in joint_states
    joint: "tilt_joint"
    # the head's still frame: on the tilt axis, x forward, y along the axis
    mount_frame: "tilt_mount"
    # the scanner's frame
    laser_frame: "laser"
    # metres from the tilt axis to the scanner's optical centre, at tilt 0
    laser_offset: [0.0, 0.0, 0.055]
    # the folder that 'setdown calibrate' wrote
    calibration: ""

/**/tilt_servo:
  ros__parameters:
    # the servo's serial port
    port: "/dev/ttyUSB0"
    # the servo's baud rate; an AX leaves the factory at 1000000 (9600 to 4e+06)
    baud_rate: 57600
    # the Dynamixel protocol: 1 or 2, or 0 to try both (0, 1, 2)
    protocol: 0
    # the servo's id on its bus (0 to 252)
    servo_id: 1
    # seconds after which a reply is too late to be used (0.005 to 10)
    reply_timeout: 0.04
    # sweep without end, or once for each request (continuous, once)
    mode: "continuous"
    # the upper end of the sweep, in radians; positive is down (-3.1 to 3.1)
    min_tilt: 0.15
    # the lower end of the sweep, in radians (-3.1 to 3.1)
    max_tilt: 1.3
    # radians a second; at 40 Hz this default puts the lines 0.29 degrees apart (0.001 to 3)
    speed: 0.2
    # the servo's angle from mid-travel, in radians, at which tilt is 0 (-3.15 to 3.15)
    level_angle: 0.0
    # whether the scanner tilts up as the servo's position rises
    reverse: false
    # seconds of rest after an overload or a jam, doubled each time (0 to 3600)
    cool_down: 10.0
    # the tilt's name in joint_states
    joint: "tilt_joint"
    # the head's still frame: on the tilt axis, x forward, y along the axis
    mount_frame: "tilt_mount"
    # the scanner's frame
    laser_frame: "laser"
    # metres from the tilt axis to the scanner's optical centre, at tilt 0
    laser_offset: [0.0, 0.0, 0.055]
    # readings of the angle a second (5 to 500)
    rate: 50.0
    # send TF from mount_frame to laser_frame; off if robot_state_publisher does
    publish_tf: true

/**/object_recognizer:
  ros__parameters:
    # the object library's folder
    objects: ""
    # how objects are recognized (default, lr-sift, lr-surf, lr-sift-segm, lr-surf-segm, obj-rec-surf, obj-rec-surf-segm, obj-rec-surf-lr, vfh, our-cvfh, histogram, sift-vfh)
    method: "default"
    # a folder with DINOv2-small's model.safetensors, in place of the hub's copy
    weights: ""
    # the least probability at which the default method gives a name (0 to 1)
    min_score: 0.75
    # a frame in which objects stand still while the sensor moves; empty for the cloud's
    fixed_frame: ""

/**/placement_planner:
  ros__parameters:
    # 'paper' applies only the three rules of Schuster et al., which are not safe (default, paper)
    policy: "default"
    # metres of bare surface needed around the footprint (0 to 0.5)
    clutter_margin: 0.01
    # metres needed between the footprint and the table's edge (0 to 0.5)
    edge_margin: 0.03
    # metres that the smoothed surface may vary under the footprint (0.001 to 0.1)
    max_unevenness: 0.012
    # least probability of bare surface for a cell to count as free (0 to 1)
    min_certainty: 0.7
    # metres of air needed over the object, for a hand from above; not on a shelf, nor when an arm checks its own way (0 to 1)
    headroom: 0.12
    # metres that each open finger takes beside the object (0 to 0.3)
    finger_room: 0.03
    # metres across a finger (0.001 to 0.3)
    finger_width: 0.03
    # metres from the surface up to the fingertips (0 to 1)
    finger_height: 0.02
    # metres over the surface at which the object is carried in (0.01 to 1)
    approach_height: 0.08
    # metres of the way in that are checked even past the table's edge (0 to 1)
    approach_length: 0.1
    # metres around the robot in which what is seen is taken for the robot (0 to 2)
    robot_radius: 0.2
    # level metres from the base that the arm reaches; it is sent no cell beyond, and if large those at three quarters first; 0: unknown (0 to 10)
    reach: 0.0
    # most spots to offer (1 to 1000)
    max_candidates: 30
    # the diameter for which spots are shown between goals; 0: none (0 to 1)
    preview_footprint: 0.06
    # seconds after which what is no longer in view is unknown again (0.1 to 3600)
    map_memory: 30.0
    # metres around the sensor that are mapped, besides the air over work surfaces (0.3 to 4)
    map_range: 2.0
    # a TF frame in which the table stays put; if TF lacks it, the base is one
    still_frame: "odom"
    # the link that the arm starts from; the joints from it to the tool are moved
    base_frame: "base_link"
    # a link of the hand that, moved by tool_offset, lies between the fingertips
    tool_frame: "tool"
    # x y z roll pitch yaw, in that link, of the frame in which the object's pose is given
    tool_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    # seconds that the newest scan may be old when a goal starts (0.1 to 3600)
    max_scan_age: 15.0
    # seconds for which a goal may rely on the map that it was planned on (0.1 to 3600)
    max_evidence_age: 90.0
    # the most views that a camera on the hand is moved to before a goal is refused (0 to 100)
    max_views: 14
    # seconds to wait for a scan that shows the object standing; 0: none (0 to 600)
    look_timeout: 15.0

/**/placement_server:
  ros__parameters:
    # the link that the arm starts from; the joints from it to the tool are moved
    base_frame: "base_link"
    # a link of the hand that, moved by tool_offset, lies between the fingertips
    tool_frame: "tool"
    # x y z roll pitch yaw, in that link, of the frame in which the object's pose is given
    tool_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    # the tool's axis that points out of the hand (x, y, z)
    tool_axis: "z"
    # the joint or joints that the gripper's controller drives; empty: the hand's only free one
    gripper_joint: ""
    # 'position gap position gap ...' for that joint, gaps in metres; empty: measured from the URDF's fingertips
    gripper_gaps: ""
    # metres that each finger moves away from the object (0.003 to 0.05)
    finger_opening: 0.01
    # boxes 'x0 y0 z0 x1 y1 z1' in the base frame, in which space that is unseen and not over the table is free
    # workspace: []
    # boxes, written likewise, that neither arm nor object may enter
    # keep_out: []
    # an SRDF file, whose disable_collisions pairs of links may touch
    srdf: ""
    # metres that arm and object keep from all that is not free (0.002 to 0.1)
    arm_clearance: 0.01
    # metres above the spot at which the guarded descent starts (0.02 to 0.3)
    hover_height: 0.05
    # metres over the spot at which the object crosses the table if it can, to clear glass that no scan shows (0 to 1)
    carry_height: 0.3
    # the greatest chance, by the hazard map, of meeting glass or a faint thing; 1: any (0.02 to 1)
    max_risk: 0.2
    # share of each joint's speed limit that is used (0.01 to 1)
    speed_share: 0.6
    # radians a second squared, for any joint (0.1 to 30)
    joint_acceleration: 3.0
    # the most metres a second of the tool in free space; stopping within 3 cm allows 0.22 (0.01 to 2)
    tool_speed: 0.35
    # radians that the object may lean while it is carried (0.05 to 3.15)
    max_tilt: 0.45
    # what feels a touch: a wrist sensor, the joints' effort, or servos' error in position (wrench, effort, position)
    contact_source: "wrench"
    # the most metres a second from the hover to near the surface (0.001 to 0.2)
    descent_speed: 0.025
    # the most metres a second near the surface (0.0002 to 0.05)
    touch_speed: 0.012
    # newton metres a radian, of the stiffest joint; it slows the descent where the arm is stiff (1 to 1e+06)
    arm_stiffness: 14000.0
    # seconds from a force on the wrist to the arm standing still (0.01 to 1)
    stop_delay: 0.07
    # metres that the table may be higher or lower than expected (0.002 to 0.1)
    touch_window: 0.02
    # metres above the expected table from which the spot is looked at again, if scans are coming (0 to 0.1)
    look_again_height: 0.003
    # metres above the expected table from which a touch counts only if that look shows it bare (0.001 to 0.1)
    height_tolerance: 0.011
    # newtons a metre; what gives way more easily is not the table (500 to 50000)
    table_stiffness: 5000.0
    # the least newtons with which the table must push back; a noisy sensor raises it (0.2 to 30)
    touch_force: 2.0
    # newtons on the hand that stop the arm in any phase (1 to 200)
    force_limit: 15.0
    # 1 if the sensor reports the force on the hand, -1 if that by the hand; 0: learn it (-1, 0, 1)
    wrench_sign: 0
    # the most newtons a second by which the sensor's bias is taken to drift (0 to 5)
    wrench_drift: 0.5
    # newton metres for one unit of effort: one number, or one for each joint; empty: 1
    effort_scale: ""
    # the most newton metres of friction, written likewise; empty: guessed from the URDF
    joint_friction: ""
    # radians of play in a servo that reports only its position (0 to 0.1)
    backlash: 0.0175
    # seconds after which the wrench or the joint states are stale (0.02 to 2)
    sensor_timeout: 0.15
    # seconds that the newest scan may be old when a goal starts (0.1 to 3600)
    max_scan_age: 15.0
    # seconds for which a goal may rely on the map that it was planned on (0.1 to 3600)
    max_evidence_age: 90.0
    # the most views that a camera on the hand is moved to before a goal is refused (0 to 100)
    max_views: 14
    # seconds to wait for a scan that shows the object standing; 0: none (0 to 600)
    look_timeout: 15.0
    # a TF frame in which the table stays put; if TF lacks it, the base is one
    still_frame: "odom"
    # the arm's FollowJointTrajectory action
    trajectory_action: "arm_controller/follow_joint_trajectory"
    # the gripper's GripperCommand, ParallelGripperCommand or FollowJointTrajectory action
    gripper_action: "gripper_controller/gripper_cmd"
    # the effort that is sent with each gripper command (0 to 1000)
    gripper_effort: 25.0

/**/simulated_robot:
  ros__parameters:
    # picks the table, its clutter and the noise (0 to 2.14748e+09)
    seed: 0
    # the gripper's action (GripperCommand, ParallelGripperCommand, FollowJointTrajectory)
    gripper_kind: "ParallelGripperCommand"
    # seconds between the depth camera's clouds; 0: none (0 to 600)
    scan_period: 2.0
    # how the controllers, the gripper and the wrist sensor behave (own, ur, franka, effort, hobby)
    hardware: "own"
    # seconds from a command to the motion (0 to 1)
    command_delay: 0.02
    # the pace at which trajectories run; 0: paused (0 to 1)
    speed_slider: 1.0
    # newtons of noise on each axis of each reading (0 to 5)
    wrench_noise: 0.2
    # seconds over which that noise is correlated (0 to 1)
    noise_memory: 0.0
    # newtons that the sensor adds, in a random direction (0 to 100)
    wrench_bias: 4.0
    # newtons a second by which the bias changes (0 to 5)
    bias_drift: 0.1
    # report the force with the opposite sign
    wrench_reversed: false
    # how the sensor that feels the touch fails (none, silent, late, frozen, nan)
    wrench_fault: "none"
    # the gripper ignores its commands
    gripper_stuck: false
