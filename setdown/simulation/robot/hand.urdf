<?xml version="1.0"?>
<!-- The simulated gripper, behind a wrist sensor. The tool's z points out between the fingers, which close along y. -->
<robot name="setdown_hand">
  <link name="palm">
    <inertial><origin xyz="0 0 0.03"/><mass value="0.5"/>
      <inertia ixx="0.001" iyy="0.0004" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.025"/><geometry><box size="0.04 0.11 0.04"/></geometry></collision>
  </link>
  <link name="left_finger">
    <inertial><origin xyz="0 0.005 0.05"/><mass value="0.05"/>
      <inertia ixx="0.00005" iyy="0.00005" izz="0.00001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0.004 0.055"/><geometry><box size="0.02 0.008 0.11"/></geometry></collision>
  </link>
  <link name="right_finger">
    <inertial><origin xyz="0 -0.005 0.05"/><mass value="0.05"/>
      <inertia ixx="0.00005" iyy="0.00005" izz="0.00001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 -0.004 0.055"/><geometry><box size="0.02 0.008 0.11"/></geometry></collision>
  </link>
  <link name="tool"/>
  <link name="wrist_sensor"/>
  <joint name="finger_joint" type="prismatic">
    <parent link="palm"/><child link="left_finger"/>
    <origin xyz="0 0 0.045"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.05" velocity="0.1" effort="60"/>
  </joint>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="palm"/><child link="right_finger"/>
    <origin xyz="0 0 0.045"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.05" velocity="0.1" effort="60"/>
    <mimic joint="finger_joint"/>
  </joint>
  <joint name="tool_joint" type="fixed">
    <parent link="palm"/><child link="tool"/><origin xyz="0 0 0.14"/>
  </joint>
  <joint name="wrist_sensor_joint" type="fixed">
    <parent link="palm"/><child link="wrist_sensor"/><origin rpy="0 0 0"/>
  </joint>
</robot>
