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

Target on                               # A tray, plate, mat, box or bin, whose top or floor is then the surface
float64 max_drop                        # How far the object may fall where the hand cannot reach the surface; 0: not at all

uint8 SIDE_ANY=0
uint8 SIDE_LEFT=1
uint8 SIDE_RIGHT=2
uint8 SIDE_FRONT=3
uint8 SIDE_BEHIND=4
Target beside                           # Something to stand next to
uint8 side                              # Of that, as the robot sees it
float64 gap                             # Between the two; 0: the default

bool has_yaw
float64 yaw                             # Radians about up, from the robot's forward direction to the object's x axis
bool pack                               # Fill the surface from the back, and leave room for the next object

moveit_msgs/AttachedCollisionObject[<=1] attached  # If given, it takes the place of the size and the object's pose
