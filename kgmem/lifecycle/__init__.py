"""How a memory matures: decay, tiers, consolidation, totals and reminders."""
