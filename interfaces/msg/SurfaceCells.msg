# One work surface of the map, in 1 cm cells. Rows run along the pose's x, and each array goes row by row.

geometry_msgs/Pose pose  # Of the first cell's corner, with z along the normal
uint32 rows
uint32 columns
uint8[] table            # 1 inside the surface's outline
uint8[] bare             # 1 where it was seen to be bare
uint8[] clutter          # 1 where something lies on it
float32[] certainty      # The probability of bare surface
float32[] level          # Metres along z to the surface itself
float32[] top            # To the highest reading of those within 5 cm of it, and to the lowest
float32[] bottom
float32 noise            # The standard error of a level
float32[] glass          # For each cell inside the outline, the chance of glass at or above each 2 cm layer
