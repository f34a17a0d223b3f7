<?xml version="1.0"?>
<package format="3">
  <name>object_recognition_msgs</name>
  <version>0.1.0</version>
  <description>The part of ROS 2 Jazzy's object_recognition_msgs that Setdown uses.</description>
  <maintainer email="setdown@example.org">Setdown maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
