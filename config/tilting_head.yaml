# An example: the head of Schuster et al., a Hokuyo UTM-30LX under urg_node2, tilted by a Dynamixel, with a camera.
# It has not met that hardware. Measure laser_offset and the tilt limits on your own, calibrate, then:
#
#   ros2 launch setdown head.launch.py params_file:=tilting_head.yaml calibration:=CALIBRATION rviz:=true \
#     scan:=/scan image:=/camera/image_raw camera_info:=/camera/camera_info

/**/tilt_servo:
  ros__parameters:
    port: /dev/ttyUSB0
    baud_rate: 57600
    servo_id: 1
    # From the tilt axis to the scan plane's origin.
    laser_offset: [0.0, 0.0, 0.055]
    # Radians below the horizon, for a table half a metre ahead and half a metre down.
    min_tilt: 0.3
    max_tilt: 1.1
    speed: 0.15

/**/camera_registration:
  ros__parameters:
    upright_frame: base_link

/**/placement_server:
  ros__parameters:
    # A sweep takes seconds.
    max_scan_age: 20.0
    look_timeout: 20.0
