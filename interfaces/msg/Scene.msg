# What a labelled cloud cannot say of itself. It has the cloud's header, and all of it is in the cloud's frame.

std_msgs/Header header
geometry_msgs/Point origin  # Where the sensor was
geometry_msgs/Vector3 up    # The unit vector against gravity; zero if TF did not give it
float64 floor_level         # The dot product of up and a point of the floor; NaN if not known
Surface[] surfaces          # The work surface first
uint8 labelled 1            # How many of them the labels refer to: all the boards of a cabinet
uint32 focus                # The id of the Focus that chose them, or 0
float32[] masks             # x, y, z and radius of each sphere of the robot that was cut out
string refusal              # Why nothing may be set down on it; empty if something may
Photo[<=1] photo
HazardMap[<=1] hazards      # Empty for a scan with no usable colour
