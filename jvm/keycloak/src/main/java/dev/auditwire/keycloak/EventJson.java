package dev.auditwire.keycloak;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.auditwire.inbox.Inbox;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.keycloak.events.Event;
import org.keycloak.events.admin.AdminEvent;

/** Keycloak's event objects as JSON, field for field. */
final class EventJson {
    /** What to give up, in this order, to keep an event that is too large. */
    private static final List<String> BULKY_FIELDS = List.of("representation", "details");

    // Fields, not getters: those add a misleading resourceId and turn a custom resource type into CUSTOM.
    // A field that a later Keycloak adds comes along by itself.
    private static final ObjectMapper MAPPER = new ObjectMapper()
            .setVisibility(PropertyAccessor.ALL, Visibility.NONE)
            .setVisibility(PropertyAccessor.FIELD, Visibility.ANY)
            .setDefaultPropertyInclusion(Include.NON_NULL);

    static final class TooLargeException extends IOException {
        private static final long serialVersionUID = 1;
    }

    private EventJson() {}

    static byte[] of(Event event) throws IOException {
        return encode(MAPPER.valueToTree(event));
    }

    static byte[] of(AdminEvent event, boolean withRepresentation) throws IOException {
        ObjectNode json = MAPPER.valueToTree(event);
        if (!withRepresentation) {
            json.remove("representation");
        }
        return encode(json);
    }

    /** Changes only the copy: other listeners share the event. */
    private static byte[] encode(ObjectNode json) throws IOException {
        // Extensions that build events by hand may set neither.
        if (json.path("id").asText().isEmpty()) {
            json.put("id", UUID.randomUUID().toString());
        }
        if (json.path("time").asLong() == 0) {
            json.put("time", System.currentTimeMillis());
        }
        byte[] bytes = MAPPER.writeValueAsBytes(json);
        for (String field : BULKY_FIELDS) {
            if (bytes.length > Inbox.MAX_EVENT_BYTES && json.remove(field) != null) {
                bytes = MAPPER.writeValueAsBytes(json.put(field + "Omitted", true));
            }
        }
        if (bytes.length > Inbox.MAX_EVENT_BYTES) {
            throw new TooLargeException();
        }
        return bytes;
    }
}
