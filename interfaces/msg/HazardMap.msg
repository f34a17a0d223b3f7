# What may lie along the rays from the Scene's origin, also along those that gave no depth.
# The cells are those of Lambert's equal-area projection about `forward`, row by row.

geometry_msgs/Vector3 forward
float32[2] corner  # Radians down and across to the first cell
float32 angle      # A cell's side, in radians
uint32 rows
uint32 columns
float32[] covered  # The probability that something lies on the work surface there
float32[] glass    # The probability that glass is in view
