std = "lua54"
max_line_length = 120
read_globals = { "algorithms", "files", "scenario", "topology", "units" }
exclude_files = { "build*/" }
files["scenarios/types"] = { globals = { "algorithms", "files", "scenario", "topology", "units" } }
