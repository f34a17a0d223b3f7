# Where a request points. The segmenter labels the surface there, and not the one that it would choose.

uint32 id                         # Each Scene names the focus that it was made with
geometry_msgs/PointStamped point  # None if its frame_id is empty
bool is_object                    # The surface is the top or the floor of the thing at that point
