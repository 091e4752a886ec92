package dev.auditwire.inbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LinesTest {
    private static final int[] AWKWARD = {'\n', '\r', 0, ' ', '"', '\\', 0x85, 0x2028, 0xfeff, 0x1f600};

    @Test
    void theReferenceChecksumIsCrc32c() {
        assertEquals(0xe3069283, InboxFiles.crc32c("123456789".getBytes(UTF_8)));
    }

    @Test
    void eachKindOfLineHasItsDocumentedBody() {
        assertEquals(List.of("C 7"), decode(Lines.commit(7)));
        assertEquals(List.of("R 7"), decode(Lines.rollback(7)));
        assertEquals(List.of("M 3 10 20"), decode(Lines.missed(3, 10, 20)));
        assertEquals(List.of("H {\"format\":1,\"writer\":\"0.1.0\",\"keycloak\":\"26_7_\"}"),
                decode(Lines.hello("0.1.0", "keycloak", "26\"7\n")));
    }

    @Test
    void anyEventsComeBackAsOneCheckedLineEach() {
        String chosen = System.getenv("AUDITWIRE_SEED");
        long seed = chosen == null ? new Random().nextLong() : Long.parseUnsignedLong(chosen);
        System.out.println("AUDITWIRE_SEED=" + Long.toUnsignedString(seed) + " repeats this run's choices");
        var random = new Random(seed);

        for (int round = 0; round < 2000; round++) {
            long transaction = random.nextLong() >>> 1 + random.nextInt(63);
            List<String> events = Stream.generate(() -> text(random)).limit(1 + random.nextInt(5)).toList();
            byte[] lines = Lines.events(transaction, events.stream().map(event -> event.getBytes(UTF_8)).toList());
            var expected = events.stream().map(event -> "E " + transaction + " " + event.replaceAll("[\r\n]", " "));
            assertEquals(expected.toList(), decode(lines));
        }
    }

    private static String text(Random random) {
        var text = new StringBuilder();
        for (int left = random.nextInt(200); left > 0; left--) {
            text.appendCodePoint(switch (random.nextInt(4)) {
                case 0 -> AWKWARD[random.nextInt(AWKWARD.length)];
                case 1 -> random.nextInt(Character.MIN_SURROGATE);
                default -> random.nextInt(128);
            });
        }
        return text.toString();
    }

    private static List<String> decode(byte[] lines) {
        return InboxFiles.decode(new String(lines, UTF_8));
    }
}
