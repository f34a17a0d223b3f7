"""Generated scenes, and sensors and a robot to try in them. The world has z up and its floor at
0."""
