package dev.auditwire.inbox;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** At most one warning a minute, because a fault that lasts is met by every request. */
final class ThrottledLog {
    static final Logger LOGGER = System.getLogger("dev.auditwire");
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final AtomicLong quietUntil = new AtomicLong(System.nanoTime());

    void warn(String message) {
        long now = System.nanoTime();
        long until = quietUntil.get();
        if (now - until >= 0 && quietUntil.compareAndSet(until, now + QUIET_NANOS)) {
            LOGGER.log(Level.WARNING, message);
        }
    }
}
