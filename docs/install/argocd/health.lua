-- Argo CD's health check for a StackSet, a Stack and a StackExperiment, which share their conditions.
-- It needs none of Lua's libraries, which Argo CD withholds by default.
local status = obj.status or {}

if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "The controller has not seen this spec yet" }
end

-- The first of these that is true, and has the reason if one is given, decides.
local meanings = {
  { condition = "Stalled", health = "Degraded" },
  { condition = "Warning", reason = "Unhealthy", health = "Degraded" },
  { condition = "Warning", reason = "CapacityShort", health = "Degraded" },
  { condition = "Warning", reason = "FailedOver", health = "Degraded" },
  { condition = "Reconciling", reason = "Unhealthy", health = "Degraded" },
  { condition = "Paused", health = "Suspended" },
  { condition = "Reconciling", health = "Progressing" },
  { condition = "Ready", health = "Healthy" },
}

for _, meaning in ipairs(meanings) do
  for _, condition in ipairs(status.conditions or {}) do
    local fits = meaning.reason == nil or meaning.reason == condition.reason
    if condition.type == meaning.condition and condition.status == "True" and fits then
      local message = condition.reason
      if condition.message ~= nil and condition.message ~= "" then
        message = message .. ": " .. condition.message
      end
      return { status = meaning.health, message = message }
    end
  end
end

return { status = "Progressing", message = "The controller has reported no condition yet" }
