-- A column of dates with times of day, as logs and spreadsheets write them.
local timestamps = {}

local MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec "

---Days since the start of March in the year 0, which puts each leap day at the end of a year.
local function day_number(year, month, day)
  year, month = month <= 2 and year - 1 or year, (month + 9) % 12
  return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day
end

---Seconds since midnight, in UTC if a zone is given.
local function time_of_day(text)
  local hour, minute, second, rest = text:match("^(%d%d?):(%d%d):(%d%d[.,]?%d*)%s*(.*)$")
  if not hour then return nil end
  local sign, hours, minutes = rest:match("^([+-])(%d%d):?(%d?%d?)$")
  hour = (rest == "am" or rest == "pm") and hour % 12 + (rest == "pm" and 12 or 0) or tonumber(hour)
  if hour > 24 or not (sign or ({ [""] = true, z = true, utc = true, am = true, pm = true })[rest]) then return nil end
  local offset = sign and (sign .. "1") * (60 * hours + (tonumber(minutes) or 0)) or 0
  return 60 * (60 * hour + minute - offset) + tonumber((second:gsub(",", ".")))
end

local function month_of(name) return ((MONTHS:find(name:sub(1, 3) .. " ", 1, true) or -3) + 3) // 4 end

---A date with its year last and no month's name has a `first` and a `second` number, of which one is the month.
local function parse(text)
  local a, b, c, time = text:lower():match("^(%w+)[-/. ]+(%w+)[-/., ]+(%d+)[t, ]+(.*)$")
  local stamp = { seconds = time and time_of_day(time) }
  if not stamp.seconds then return nil end
  local function number(word) return word:match("^%d%d?%d?%d?$") and tonumber(word) or 0 end
  if a:match("^%d%d%d%d$") then
    stamp.year, stamp.month, stamp.day = number(a), number(b), number(c)
  elseif a:match("^%a%a%a") or b:match("^%a%a%a") then
    local name, day = a:match("^%a") and a or b, a:match("^%a") and b or a
    stamp.year, stamp.month, stamp.day = number(c), month_of(name), number(day)
  else
    stamp.year, stamp.first, stamp.second = number(c), number(a), number(b)
  end
  return stamp
end

---Whether the day comes first; nil if that matters and nothing tells. Within a single day it does not matter.
local function is_day_first(stamps, texts)
  local is_one_day = true
  for i, stamp in ipairs(stamps) do
    if stamp.first and (stamp.first > 12 or texts[i]:match("^%d+%.")) then return true end
    if stamp.first and stamp.second > 12 then return false end
    is_one_day = is_one_day and stamp.first == stamps[1].first and stamp.second == stamps[1].second
  end
  return is_one_day or nil
end

---Seconds since the start of the first one's day, or else nil, the position of one that will not do, and why.
---@param texts string[]
---@return number[]?
---@return integer?
---@return string?
function timestamps.seconds(texts)
  local function refusal(i) return ("'%.40s' is no date and time, such as 2025-03-01 12:00:00.25"):format(texts[i]) end
  local stamps, seconds, origin = {}, {}, nil
  for i, text in ipairs(texts) do
    stamps[i] = parse(text)
    if not stamps[i] then return nil, i, refusal(i) end
  end
  local day_first = is_day_first(stamps, texts)
  for i, stamp in ipairs(stamps) do
    if stamp.first and day_first == nil then
      return nil, i, ("'%.40s' may have the day first or the month; write the year first"):format(texts[i])
    end
    local month, day = stamp.month or day_first and stamp.second or stamp.first,
      stamp.day or day_first and stamp.first or stamp.second
    if month < 1 or month > 12 or day < 1 or day > 31 then return nil, i, refusal(i) end
    origin = origin or day_number(stamp.year, month, day)
    seconds[i] = 86400 * (day_number(stamp.year, month, day) - origin) + stamp.seconds
  end
  return seconds
end

return timestamps
