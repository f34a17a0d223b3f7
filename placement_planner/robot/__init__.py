"""The arm's kinematics, its collision model, its gripper and the object that it holds."""
