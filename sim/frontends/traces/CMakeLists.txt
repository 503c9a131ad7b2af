pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET otf2)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
find_program(PROTOC_C protoc-c REQUIRED)

layer(traces FOLDERS . mpi pytorch USES runtime platforms PkgConfig::JANSSON PkgConfig::OTF2 PkgConfig::PROTOBUF_C PkgConfig::YAJL
      PkgConfig::ZLIB)

add_custom_command(
  OUTPUT chakra.pb-c.c chakra.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. chakra.proto
  DEPENDS chakra.proto
  VERBATIM)
target_sources(traces PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/chakra.pb-c.c)
target_include_directories(traces SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
