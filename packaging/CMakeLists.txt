include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/rackcast)
set(root ${PROJECT_SOURCE_DIR})

add_custom_command(
  OUTPUT rackcast.1
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:rackcast> -DTEMPLATE=${CMAKE_CURRENT_SOURCE_DIR}/rackcast.1.in
          -DPAGE=rackcast.1 -P ${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake
  DEPENDS rackcast rackcast.1.in man_page.cmake
  VERBATIM)
add_custom_target(man-page ALL DEPENDS rackcast.1)

install(TARGETS rackcast rackcast-probe)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rackcast.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES rackcast.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME rackcast)
install(FILES ${root}/README.md ${root}/CHANGELOG.md ${root}/NOTICE TYPE DOC)
install(DIRECTORY ${root}/docs TYPE DOC)

# The program holds the stock files itself. These copies are for users to read and start from.
install(DIRECTORY ${root}/scenarios DESTINATION ${data})
install(DIRECTORY ${root}/platforms/stock ${root}/platforms/catalogue ${root}/platforms/examples
        ${root}/platforms/topologies DESTINATION ${data}/platforms)
install(DIRECTORY ${root}/calibration/examples ${root}/calibration/probe DESTINATION ${data}/calibration)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rackcast developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A discrete-event simulator of PCIe, NVLink, InfiniBand and FPGA torus links and GPUs,
calibrated from benchmarks, with rack, power and cost planning.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, graphviz")
set(CPACK_STRIP_FILES ON)
include(CPack)
