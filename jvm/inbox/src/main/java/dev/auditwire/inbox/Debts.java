package dev.auditwire.inbox;

import java.io.ByteArrayOutputStream;

/** What the reader must still be told once the inbox takes writes again: marks, and a count of missed events. */
final class Debts {
    /** About 12,000 marks. Events whose mark does not fit are delivered as in doubt. */
    private static final int MAX_MARK_BYTES = 256 << 10;

    record Missed(long count, long firstMillis, long lastMillis) {
        Missed plus(Missed other) {
            return other == null ? this : new Missed(count + other.count,
                    Math.min(firstMillis, other.firstMillis), Math.max(lastMillis, other.lastMillis));
        }
    }

    private final ByteArrayOutputStream marks = new ByteArrayOutputStream();
    private Missed missed;

    synchronized void addMarks(byte[] lines) {
        if (marks.size() + lines.length <= MAX_MARK_BYTES) {
            marks.writeBytes(lines);
        }
    }

    synchronized byte[] takeMarks() {
        byte[] lines = marks.toByteArray();
        marks.reset();
        return lines;
    }

    synchronized void addMissed(Missed more) {
        missed = more.plus(missed);
    }

    /** Null when nothing was missed. */
    synchronized Missed takeMissed() {
        Missed taken = missed;
        missed = null;
        return taken;
    }
}
