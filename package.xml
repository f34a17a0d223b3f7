<?xml version="1.0"?>
<package format="3">
  <name>setdown</name>
  <version>0.1.0</version>
  <description>Finds a safe spot on a cluttered table and sets an object down on it.</description>
  <maintainer email="setdown@example.org">Setdown maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>setdown_interfaces</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
