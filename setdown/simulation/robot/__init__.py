"""A MuJoCo arm with a gripper and a wrist sensor."""
