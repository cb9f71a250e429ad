"""The rows of `pmt stat -j` for threads or processes."""

# The most page faults that a task takes besides those that its workload asks for.
START_UP = 150


class TaskRows:
    """One event's rows, which must add up. A task is (name, id, count or None)."""

    def __init__(self, rows, event="page-faults"):
        self.tasks, self.unattributed, self.remarks = [], None, {}
        self.notes = "\n".join(row["note"] for row in rows if "note" in row)
        for row in (row for row in rows if row.get("event") == event):
            value = int(row["counter-value"]) if row["counter-value"].isdigit() else None
            if label := row.get("thread") or row.get("process"):
                name, number = label.rsplit("-", 1)
                self.tasks.append((name, int(number), value))
                self.remarks[name] = row.get("remark")
            elif row.get("unattributed"):
                self.unattributed = value
            else:
                self.total = value
        self.names = [name for name, _, _ in self.tasks]
        self.values = [value for _, _, value in self.tasks]
        assert sum(filter(None, [*self.values, self.unattributed])) == (self.total or 0)

    def expect(self, *wanted):
        """The first rows have these names, and these counts plus start-up."""
        assert self.names[:len(wanted)] == [name for name, _ in wanted]
        for value, (_, pages) in zip(self.values, wanted):
            assert pages <= value < pages + START_UP, self.tasks
