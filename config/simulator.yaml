# What the stack needs to know of the simulated robot. All else keeps its default.
/**/clutter_segmenter:
  ros__parameters:
    floor_frame: world
/**/placement_server:
  ros__parameters:
    workspace: ["-0.9 -0.9 -0.1 0.23 0.9 1.3"]
