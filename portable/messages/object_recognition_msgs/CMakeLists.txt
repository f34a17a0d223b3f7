cmake_minimum_required(VERSION 3.20)
project(object_recognition_msgs)
include(../generate.cmake)
