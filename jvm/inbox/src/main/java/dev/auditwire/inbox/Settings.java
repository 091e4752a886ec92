package dev.auditwire.inbox;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the inbox is, and how many bytes of events it may hold. */
public record Settings(Path folder, long capBytes) {
    static final long DEFAULT_CAP_BYTES = 256L << 20;
    static final long MIN_CAP_BYTES = 64L << 10;
    private static final Pattern SIZE = Pattern.compile("(\\d{1,12})|(\\d{1,9})([KMG])i");

    /** Empty when no inbox is set. A bad size is logged, not thrown: it must not stop the host. */
    public static Optional<Settings> from(Map<String, String> environment) {
        String folder = environment.getOrDefault("AUDITWIRE_INBOX", "");
        if (folder.isBlank()) {
            return Optional.empty();
        }
        return Optional.of(new Settings(Path.of(folder), cap(environment.getOrDefault("AUDITWIRE_INBOX_SIZE", ""))));
    }

    private static long cap(String text) {
        if (text.isBlank()) {
            return DEFAULT_CAP_BYTES;
        }
        Matcher size = SIZE.matcher(text.strip());
        if (size.matches()) {
            long bytes = size.group(1) != null
                    ? Long.parseLong(size.group(1))
                    : Long.parseLong(size.group(2)) << 10 * (1 + "KMG".indexOf(size.group(3)));
            if (bytes >= MIN_CAP_BYTES) {
                return bytes;
            }
        }
        ThrottledLog.LOGGER.log(Level.WARNING,
                "AUDITWIRE_INBOX_SIZE is \"" + text + "\", so 256Mi is used: give at least 64Ki, as bytes, Ki, Mi or Gi");
        return DEFAULT_CAP_BYTES;
    }
}
