pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Other people's measurements, dumps and traces are not part of the project. Tests that need them skip without.
set(RACKCAST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Published measurements, dumps and traces")
add_compile_definitions(DATA="${RACKCAST_DATA}/")

# Built by scripts/test, so that scripts/build stays quick.
add_custom_target(test-programs)

# command_test(NAME command...): run from the repository's root; exit 77 is a skip.
function(command_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# unit_tests(FOLDER library...): each test_NAME.c under FOLDER is a CMocka program.
function(unit_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/test_*.c)
  foreach(source ${sources})
    string(REGEX REPLACE "test_(.*)\\.c$" "\\1" name ${source})
    string(REPLACE "/" "." name ${name})
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    add_dependencies(test-programs ${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA ${ARGN})
    command_test(${name} ${name})
  endforeach()
endfunction()

unit_tests(models/base base)
unit_tests(models/parts parts)
unit_tests(models/collectives platforms)
unit_tests(models/racks racks)
unit_tests(models/sandbox sandbox)
unit_tests(platforms platforms)
unit_tests(calibration/readers readers)
unit_tests(sim/network network)
unit_tests(sim/frontends/traces studies)
include(calibration/probe/tests.cmake)
unit_tests(sim/frontends/lua studies)
unit_tests(sim/runtime studies)
unit_tests(sim/packets reports)
unit_tests(sim/studies reports)
unit_tests(sim/reports reports)
unit_tests(scenarios reports)

command_test(sim.studies.slurm tests/sim/studies/slurm.sh $<TARGET_FILE:rackcast>)
command_test(sim.studies.too_large tests/sim/studies/too_large.sh $<TARGET_FILE:rackcast>)
command_test(platforms.import.real_dumps tests/platforms/import/real_dumps.sh $<TARGET_FILE:rackcast> ${RACKCAST_DATA})
command_test(platforms.import.simgrid_agreement tests/platforms/import/simgrid/agreement.sh $<TARGET_FILE:rackcast>)
command_test(sim.reports.smpi_energy tests/sim/reports/smpi_energy.sh $<TARGET_FILE:rackcast>)
command_test(sim.frontends.traces.mpi_simgrid tests/sim/frontends/traces/mpi/simgrid.sh $<TARGET_FILE:rackcast>)
command_test(sim.frontends.traces.mpi_eztrace tests/sim/frontends/traces/mpi/eztrace.sh $<TARGET_FILE:rackcast>)
command_test(sim.reports.pages tests/sim/reports/pages.sh $<TARGET_FILE:rackcast>)
add_test(NAME sim.reports.smpi_agreement COMMAND tests/sim/reports/smpi_agreement.sh ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

command_test(accuracy.calibration lua5.4 scripts/accuracy/calibration.lua ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
command_test(accuracy.check scripts/accuracy/check ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
command_test(accuracy.stock lua5.4 scripts/accuracy/stock.lua ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
command_test(accuracy.training lua5.4 scripts/accuracy/training.lua ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
command_test(accuracy.job_runs lua5.4 scripts/accuracy/job_runs.lua ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
command_test(accuracy.serving lua5.4 scripts/accuracy/serving.lua ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
command_test(accuracy.packets lua5.4 scripts/accuracy/packets.lua ${PROJECT_BINARY_DIR} ${RACKCAST_DATA})
set_tests_properties(accuracy.calibration accuracy.stock accuracy.training PROPERTIES COST 100)
set_tests_properties(accuracy.calibration accuracy.job_runs accuracy.packets accuracy.serving accuracy.training
                     PROPERTIES LABELS long)

add_executable(fuzz.findings EXCLUDE_FROM_ALL fuzz/findings.c fuzz/parsers.c)
add_dependencies(test-programs fuzz.findings)
target_link_libraries(fuzz.findings PRIVATE PkgConfig::CMOCKA studies)
add_test(NAME fuzz.findings COMMAND fuzz.findings WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
if(RACKCAST_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.c fuzz/parsers.c)
  target_link_libraries(fuzzer PRIVATE studies -fsanitize=fuzzer)
endif()

# Every command that the manual shows is a test, as are the transcripts under cli/ and releases/.
file(GLOB transcripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ../README.md ../docs/*.md cli/*.md
     releases/*/README.md)
foreach(transcript ${transcripts})
  string(REPLACE "/" "." name ${transcript})
  add_test(NAME ${name} COMMAND lua5.4 tests/support/transcript.lua ${PROJECT_BINARY_DIR} ${transcript}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
set_tests_properties(docs.questions.md docs.serving.md PROPERTIES LABELS long)
