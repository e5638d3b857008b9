// Fading memories
// The facts that hold at $as_of (null means now), faintest first.
// Retention is exp(-t / S): t is the days since the fact was last said, and S grows with each repetition by as
// much as had been forgotten. $stability maps a predicate to its first S in days; kgmem fills it in.
// Feedback, "remember this" and fading=False are not counted here, so kgmem may hold a fact more firmly than this shows.
// Lists the facts whose retention is under $below; null means 0.5.
WITH coalesce(datetime($as_of), datetime()).epochMillis / 864e5 AS today
CALL () {
  MATCH (pin:Entry {user_id: $user_id}) USING INDEX SEEK pin:Entry(user_id, id)
  WHERE pin.id STARTS WITH 'pin:' AND pin.record IS NOT NULL
  UNWIND pin.cites AS id
  RETURN collect(id) AS pinned
}
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL AND f.record IS NOT NULL AND f.contests IS NULL AND NOT f.id IN pinned
  AND f.valid_from.epochMillis / 864e5 <= today AND coalesce(today < f.valid_to.epochMillis / 864e5, true)
  // What recurs or is still awaited does not fade, and what was foretold starts to when it happens.
  AND f.recurrence IS NULL AND coalesce(f.due.epochMillis / 864e5 <= today, true)
WITH f, today, COLLECT {
  UNWIND f.affirmed_at + [at IN [f.due, f.valid_from] WHERE at > f.affirmed_at[-1]] AS at
  WITH at.epochMillis / 864e5 AS day WHERE day <= today
  RETURN day ORDER BY day
} AS days
WITH f, today - days[-1] AS t,
  reduce(s = coalesce($stability[f.predicate], 270.0), i IN range(1, size(days) - 1) |
    s * (1 + 2 * (1 - exp((days[i - 1] - days[i]) / s)))) AS s
WITH f, exp(-t / s) AS retention
WHERE retention < coalesce(toFloat($below), 0.5)
RETURN f.subject AS subject, f.predicate AS predicate, f.object AS object, round(retention, 3) AS retention,
  f.affirmed_at[-1] AS last_said, f.id AS id
ORDER BY retention, id
