-- Runs the ```console blocks of a Markdown file, and compares what they print with what the file says.
--
--   lua5.4 tests/support/transcript.lua BUILD_FOLDER FILE [--update]
--
-- A line that starts with "$ " is a command, continued by "> ". It runs in bash from the repository's root, with the
-- build folder on the PATH and $TMP a scratch folder. The lines after it are its output and errors: "..." stands for
-- any lines, or at the end of a line for the rest of it, and a last line "[2]" for an exit status other than 0. A
-- command followed by no lines need only succeed. --update rewrites the lines that differ in their figures alone.
local build, path, update = arg[1], arg[2], arg[3] == "--update"

local function quoted(text) return "'" .. text:gsub("'", "'\\''") .. "'" end

local function lines_of(text)
  local lines = {}
  for line in text:gmatch("([^\n]*)\n") do lines[#lines + 1] = line:gsub("%s+$", "") end
  return lines
end

local function shell(command)
  local pipe = assert(io.popen("bash -o pipefail -c " .. quoted(command) .. " 2>&1 </dev/null"))
  local output = pipe:read("a")
  local _, how, status = pipe:close()
  local lines = lines_of(output:gsub("([^\n])$", "%1\n"))
  if status ~= 0 then lines[#lines + 1] = ("[%s%d]"):format(how == "exit" and "" or "signal ", status) end
  return lines, status
end

local function without_figures(line)
  return (line:gsub("[%d.]*%d[%de+-]* ?%a*", "#"):gsub("%s+", " "):gsub("^ ", ""))
end

local function same_line(expected, actual, loosely)
  local start = expected:match("^(.+)%.%.%.$")
  if start then return actual:sub(1, #start) == start end
  return expected == actual or loosely and without_figures(expected) == without_figures(actual)
end

-- The line of `actual` that each line of `expected` stands for, or nil.
local function align(expected, actual, loosely, e, a)
  if e > #expected then return a > #actual and {} or nil end
  if expected[e] == "..." then
    for skip_to = a, #actual + 1 do
      local rest = align(expected, actual, loosely, e + 1, skip_to)
      if rest then return rest end
    end
    return nil
  end
  local rest = a <= #actual and same_line(expected[e], actual[a], loosely)
    and align(expected, actual, loosely, e + 1, a + 1)
  if rest and not expected[e]:match("%.%.%.$") then rest[e] = actual[a] end
  return rest or nil
end

local function commands_in(lines)
  local commands, inside = {}, false
  for number, line in ipairs(lines) do
    local last = commands[#commands]
    if line:match("^```") then
      inside = line == "```console"
    elseif inside and line:match("^%$ ") then
      commands[#commands + 1] = { text = line:sub(3), line = number, expected = {} }
    elseif inside and line:match("^>") and #last.expected == 0 then
      last.text = last.text .. "\n" .. line:sub(3)
    elseif inside then
      last.first = last.first or number
      table.insert(last.expected, line)
    end
  end
  return commands
end

-- A reader that closes its pipe early kills the writer only now and then, so such a command would fail by chance.
local function stops_reading_early(text)
  return text:find("|%s*head%f[%A]") or text:find("|%s*grep%s+%-%a*[mq]")
end

local file = assert(io.open(path))
local lines, failures = lines_of(file:read("a")), 0
file:close()
local scratch = shell("mktemp -d")[1]
local prelude = ("export PATH=\"$(realpath %s):$PATH\" TMP=%s\nexport XDG_CACHE_HOME=$TMP/cache RACKCAST_PROGRESS=no\n")
  :format(quoted(build), quoted(scratch))

for _, command in ipairs(commands_in(lines)) do
  if stops_reading_early(command.text) then
    error(("%s:%d: pipe into a reader that takes all its input, such as sed -n 1p"):format(path, command.line), 0)
  end
  local actual, status = shell(prelude .. command.text)
  for index, line in ipairs(actual) do actual[index] = line:gsub(scratch:gsub("%p", "%%%0"), "$TMP") end
  local expected = command.expected
  local matched = #expected == 0 and {} or align(expected, actual, false, 1, 1)
    or update and align(expected, actual, true, 1, 1)
  if matched and (status == 0 or expected[#expected] == actual[#actual]) then
    for index, line in pairs(matched) do lines[command.first + index - 1] = line end
  else
    failures = failures + 1
    print(("%s:%d: $ %s\n--- expected\n%s\n--- got\n%s\n"):format(path, command.line, command.text,
      table.concat(expected, "\n"), table.concat(actual, "\n")))
  end
end
shell("rm -rf " .. quoted(scratch))

if update then
  file = assert(io.open(path, "w"))
  file:write(table.concat(lines, "\n"), "\n")
  file:close()
end
os.exit(failures == 0)
