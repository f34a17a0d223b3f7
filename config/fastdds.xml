<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS shares 512 KB between processes, and loses most 640x480 clouds of a 30 Hz stream. This adds 32 MB.
     Setdown's nodes use it unless a profile is set. For a camera driver, export FASTRTPS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_clouds</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="setdown" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>room_for_clouds</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
