cmake_minimum_required(VERSION 3.20)
project(setdown_interfaces)

set(dependencies builtin_interfaces geometry_msgs moveit_msgs sensor_msgs std_msgs)
foreach(package ament_cmake rosidl_default_generators ${dependencies})
  find_package(${package} REQUIRED)
endforeach()

option(PYTHON_ONLY "Leave out the C++ bindings, which take most of the build's time" OFF)
if(PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

file(GLOB definitions RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${dependencies})
# These sources share static names.
set_target_properties(${PROJECT_NAME}__rosidl_generator_c PROPERTIES UNITY_BUILD OFF)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
