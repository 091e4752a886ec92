package dev.auditwire.inbox;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @Test
    void thereIsNoInboxUnlessOneIsNamed() {
        assertTrue(Settings.from(Map.of()).isEmpty());
        assertTrue(Settings.from(Map.of("AUDITWIRE_INBOX", "")).isEmpty());
    }

    @ParameterizedTest
    @CsvSource({"100000, 100000", "64Ki, 65536", "3Mi, 3145728", "8Gi, 8589934592"})
    void sizesAreBytesOrBinaryUnits(String text, long bytes) {
        assertEquals(bytes, cap(text));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "lots", "-1", "63Ki", "1.5Gi", "10MB", "99999999999999999999Gi"})
    void aBadSizeMeansTheDefault(String text) {
        assertEquals(256L << 20, cap(text));
    }

    private static long cap(String size) {
        return Settings.from(Map.of("AUDITWIRE_INBOX", "inbox", "AUDITWIRE_INBOX_SIZE", size)).orElseThrow().capBytes();
    }
}
