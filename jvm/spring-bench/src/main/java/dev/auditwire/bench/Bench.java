package dev.auditwire.bench;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

/** One measurement, which {@code bench.way} chooses. */
@SpringBootApplication
public class Bench {
    private static final Load LOAD = new Load();

    static class Listener {
        @EventListener
        void on(OrderPlaced order) {
            LOAD.receive(order);
        }
    }

    public static void main(String[] arguments) {
        int status = 1;
        try {
            ApplicationContext context = new SpringApplicationBuilder(Bench.class, Listener.class)
                    .properties("auditwire.subscriptions=bench")
                    .run(arguments);
            Path results = Path.of(context.getEnvironment().getRequiredProperty("bench.results"));
            JsonMapper.shared().writeValue(results, measure(context, arguments));
            status = 0;
        } catch (Exception e) {
            e.printStackTrace();
        } finally {
            // The listener container's threads would keep the JVM alive.
            Runtime.getRuntime().halt(status);
        }
    }

    private static Map<String, Object> measure(ApplicationContext receiver, String[] arguments) throws Exception {
        Environment settings = receiver.getEnvironment();
        String way = settings.getRequiredProperty("bench.way");
        if (way.equals("idle")) {
            // Long enough for the first pull to be waiting.
            Thread.sleep(1000);
            System.gc();
            System.gc();
            return Map.of(
                    "heapBytes",
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
        Consumer<OrderPlaced> publish;
        if (way.equals("plain")) {
            publish =
                    new PlainWay(receiver, settings.getRequiredProperty("bench.shards", Integer.class), LOAD)::publish;
        } else if (way.equals("insert")) {
            publish = insertOnly(receiver);
        } else {
            System.setProperty("spring.application.name", "publisher");
            publish = new SpringApplicationBuilder(Bench.class).run(arguments)::publishEvent;
        }
        return LOAD.measure(
                publish,
                settings.getRequiredProperty("bench.rounds", Integer.class),
                settings.getRequiredProperty("bench.round-millis", Long.class),
                settings.getProperty("bench.rate", Double.class));
    }

    /** What any outbox must do, and no more: an event counts as received once its row is committed. */
    private static Consumer<OrderPlaced> insertOnly(ApplicationContext context) {
        JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
        jdbc.execute("CREATE TABLE orders (seq BIGSERIAL PRIMARY KEY, event TEXT NOT NULL)");
        return order -> {
            jdbc.update("INSERT INTO orders (event) VALUES (?)", JsonMapper.shared().writeValueAsString(order));
            LOAD.receive(order);
        };
    }
}
