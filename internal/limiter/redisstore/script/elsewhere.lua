-- Stands in for a claim whose counter is on another shard of a Cluster; see two_shards.go. It always
-- passes, and leaves a sign in the answer and the ticket, so that the node can fill in the gap.
-- The ticket gets that sign only with a cost, which says that the other shard keeps a part of it.
function step(_, _, _, cost)
  local ELSEWHERE = 2 ^ 48
  return 0, ELSEWHERE, 0, cost > 0 and ELSEWHERE or -1, 0
end
