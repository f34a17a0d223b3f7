<?xml version="1.0"?>
<!-- The simulated arm's kinematics: a turret, a shoulder, an elbow and a three-axis wrist. description.py adds the rest. -->
<robot name="setdown_arm">
  <link name="base_link"/>
  <link name="turret"/>
  <link name="upper_arm"/>
  <link name="forearm"/>
  <link name="cuff"/>
  <link name="wrist"/>
  <link name="flange"/>
  <joint name="turret_joint" type="revolute">
    <parent link="base_link"/><child link="turret"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" velocity="2.0" effort="150"/>
  </joint>
  <joint name="shoulder_joint" type="revolute">
    <parent link="turret"/><child link="upper_arm"/>
    <origin xyz="0 0 0.08"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" velocity="2.0" effort="150"/>
  </joint>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/>
    <origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
    <limit lower="-2.75" upper="2.75" velocity="2.5" effort="100"/>
  </joint>
  <joint name="wrist_pitch_joint" type="revolute">
    <parent link="forearm"/><child link="cuff"/>
    <origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" velocity="3.0" effort="40"/>
  </joint>
  <joint name="wrist_yaw_joint" type="revolute">
    <parent link="cuff"/><child link="wrist"/>
    <origin xyz="0 0 0.05"/><axis xyz="1 0 0"/>
    <limit lower="-1.4" upper="1.4" velocity="3.0" effort="40"/>
  </joint>
  <joint name="wrist_roll_joint" type="continuous">
    <parent link="wrist"/><child link="flange"/>
    <origin xyz="0 0 0.05"/><axis xyz="0 0 1"/>
    <limit velocity="3.0" effort="40"/>
  </joint>
</robot>
