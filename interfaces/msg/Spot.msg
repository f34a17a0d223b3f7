# A safe place for the object.

geometry_msgs/Pose pose       # The object standing there
geometry_msgs/Pose tool_pose  # The tool while the object stands so; the server does not read it
float64[] yaws                # Safe turns about the object's z, in radians, each with its half turn; empty: only 0
float64 score                 # From 0 to 1
float64 clearance             # Metres from the footprint to the nearest cell that is not bare
