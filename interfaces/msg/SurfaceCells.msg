# One work surface of the map, in 1 cm cells. Rows run along the pose's x, and each array goes row by row.

geometry_msgs/Pose pose  # Of the first cell's corner, with z along the normal
uint32 rows
uint32 columns
uint8[] table            # 1 inside the surface's outline
uint8[] bare             # 1 where it was seen to be bare
uint8[] clutter          # 1 where something is on or over it
float32[] certainty      # The probability of bare surface
float32[] level          # Metres along z to the surface itself
float32[] top            # To the highest reading, and to the lowest
float32[] bottom
float32[] seen_air       # To the lowest air that was seen
float32[] overhead       # To the lowest reading over 5 cm
float32[] free_to        # To the lowest air, from 3 cm up, that is not known to be empty
float32 noise            # The standard error of a level
float32[] glass          # For each cell inside the outline, the chance of glass at or above each 2 cm layer
