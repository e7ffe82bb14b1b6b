-- Stands in for a claim whose counter is on another shard of a Cluster; see two_shards.go. It always
-- passes, and leaves a sign in the answer and the ticket, so that the node can fill in the gap.
function step()
  local ELSEWHERE = 2 ^ 48
  return 0, ELSEWHERE, 0, ELSEWHERE, 0
end
