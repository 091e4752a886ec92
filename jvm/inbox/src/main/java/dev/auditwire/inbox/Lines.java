package dev.auditwire.inbox;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32C;

/** Inbox format 1: each line is the CRC-32C of its body in hex, a space, and the body. */
final class Lines {
    private static final byte[] NO_JSON = {};

    private Lines() {}

    static byte[] hello(String writerVersion, String host, String hostVersion) {
        return line("H {\"format\":1,\"writer\":" + quoted(writerVersion) + ","
                + quoted(host) + ":" + quoted(hostVersion) + "}");
    }

    static byte[] events(long transaction, List<byte[]> events) {
        var out = new ByteArrayOutputStream(events.stream().mapToInt(json -> json.length + 32).sum());
        String head = "E " + transaction + " ";
        events.forEach(json -> append(out, head, json));
        return out.toByteArray();
    }

    static byte[] commit(long transaction) {
        return line("C " + transaction);
    }

    static byte[] rollback(long transaction) {
        return line("R " + transaction);
    }

    static byte[] missed(long count, long firstMillis, long lastMillis) {
        return line("M " + count + " " + firstMillis + " " + lastMillis);
    }

    private static byte[] line(String body) {
        var out = new ByteArrayOutputStream();
        append(out, body, NO_JSON);
        return out.toByteArray();
    }

    private static void append(ByteArrayOutputStream out, String head, byte[] json) {
        byte[] body = new byte[head.length() + json.length];
        System.arraycopy(head.getBytes(US_ASCII), 0, body, 0, head.length());
        for (int i = 0; i < json.length; i++) {
            // In JSON a raw line break can only be white space, so a space means the same.
            body[head.length() + i] = json[i] == '\n' || json[i] == '\r' ? (byte) ' ' : json[i];
        }
        var crc = new CRC32C();
        crc.update(body);
        out.writeBytes(HexFormat.of().toHexDigits((int) crc.getValue()).getBytes(US_ASCII));
        out.write(' ');
        out.writeBytes(body);
        out.write('\n');
    }

    private static String quoted(String name) {
        return '"' + name.replaceAll("[^\\w.+-]", "_") + '"';
    }
}
