layer(clock FOLDERS clock USES base)
layer(network FOLDERS network network/fluid network/packets network/simgrid USES clock results PkgConfig::SIMGRID)
set_source_files_properties(network/simgrid/options.c PROPERTIES COMPILE_DEFINITIONS
                            SIMGRID_RELEASE="${SIMGRID_VERSION}")

# The program is not built on a SimGrid that gets a known problem wrong.
add_executable(check_simgrid ../cmake/check_simgrid.c)
set_target_properties(check_simgrid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(check_simgrid PRIVATE network)
add_custom_command(
  OUTPUT simgrid.checked
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:check_simgrid> -DVERSION=${SIMGRID_VERSION} -DSTAMP=simgrid.checked
          -P ${PROJECT_SOURCE_DIR}/cmake/check_simgrid.cmake
  DEPENDS check_simgrid
  COMMENT "Checking SimGrid on a known problem"
  VERBATIM)

layer(transport FOLDERS transport USES network collectives)
layer(shortcuts FOLDERS shortcuts USES transport)
layer(runtime FOLDERS runtime USES shortcuts results PkgConfig::GSL)

layer(lua FOLDERS frontends/lua USES runtime sandbox)
embed(lua stock_scenarios ../scenarios/*.lua)
embed(lua stock_libraries ../scenarios/lib/*.lua)

add_subdirectory(frontends/traces)

layer(studies FOLDERS studies USES lua traces platforms readers fit diagnosis)
layer(reports FOLDERS reports USES studies PkgConfig::JANSSON)
embed(reports page_scripts reports/pages/*.js)
embed(reports page_styles reports/pages/*.css)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(rackcast ${commands} simgrid.checked)
target_link_libraries(rackcast PRIVATE reports)

# The layers that every message passes through.
optimise_together(rackcast clock network transport runtime sandbox lua traces)
