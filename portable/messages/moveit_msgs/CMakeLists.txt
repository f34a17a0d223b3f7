cmake_minimum_required(VERSION 3.20)
project(moveit_msgs)
set(dependencies geometry_msgs object_recognition_msgs shape_msgs std_msgs trajectory_msgs)
include(../generate.cmake)
