# What the hand holds. Only `length` has no default. Metres and kilograms.
# The object's frame has its origin in the middle of its base and z up. The fingers close along its y axis.

float64 length                          # The footprint's diameter, or with a width its extent along x
float64 width                           # A rectangular footprint's extent along y; 0 for a round one
float64 height                          # 0: 0.10
float64 grasp_width                     # Between the fingers; 0: at most the footprint's extent along y
float64 mass                            # 0: unknown

bool has_object_pose                    # If not, the object is upright now, with its middle at the tool's origin
geometry_msgs/Pose object_pose          # In the tool's frame

geometry_msgs/PointStamped preferred    # A place to be near; none if its frame_id is empty
float64 preferred_radius                # Above 0: only spots within this distance of it will do
