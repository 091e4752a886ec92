package dev.auditwire.keycloak;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.auditwire.inbox.Inbox;
import jakarta.transaction.Synchronization;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.keycloak.events.Event;
import org.keycloak.events.admin.AdminEvent;
import org.keycloak.models.KeycloakSession;
import org.keycloak.models.KeycloakTransactionManager;

class ListenerTest {
    private static final Runnable NOTHING = () -> {};
    private static final Runnable FAIL = () -> {
        throw new IllegalStateException("a fault made by the test");
    };

    @TempDir
    private Path folder;
    private final ListenerFactory factory = new ListenerFactory();
    private final KeycloakSession session = Sessions.create();
    private final KeycloakTransactionManager manager = session.getTransactionManager();

    @BeforeEach
    void begin() {
        factory.start(Map.of("AUDITWIRE_INBOX", folder.toString()));
        manager.begin();
    }

    @AfterEach
    void end() {
        manager.rollback();
        factory.close();
    }

    @Test
    void eventsAreWrittenBeforeTheDatabaseCommitsAndMarkedAfter() throws Exception {
        var seenByTheDatabase = new ArrayList<String>();
        beforeDatabaseCommit(() -> seenByTheDatabase.add(lines()));
        raise();
        raise();
        assertEquals("", lines());

        manager.commit();
        assertEquals(List.of("E1 E1"), seenByTheDatabase);
        assertEquals("E1 E1 C1", lines());
    }

    @Test
    void anEventIsCopiedWhenItIsRaised() {
        var reused = new Event();
        reused.setId("first");
        factory.create(session).onEvent(reused);
        reused.setId("second");
        factory.create(session).onEvent(reused);
        manager.commit();

        assertTrue(bodies().get(0).contains("first") && bodies().get(1).contains("second"));
    }

    @Test
    void aPlainRollbackWritesNothing() {
        raise();
        manager.rollback();
        assertEquals("", lines());
    }

    @Test
    void aRefusedFlushIsARollback() throws Exception {
        beforeDatabaseCommit(FAIL);
        raise();
        assertThrows(RuntimeException.class, manager::commit);
        assertEquals("E1 R1", lines());
    }

    @Test
    void aFailureOfALaterPrepareParticipantIsARollback() {
        raise();
        manager.enlistPrepare(new Hook(FAIL, NOTHING));
        assertThrows(RuntimeException.class, manager::commit);
        assertEquals("E1 R1", lines());
    }

    @Test
    void aDoomedTransactionIsARollback() throws Exception {
        raise();
        Sessions.JTA.setRollbackOnly();
        assertThrows(RuntimeException.class, manager::commit);
        assertEquals("E1 R1", lines());
    }

    @Test
    void aFailureAfterTheDatabaseCommittedIsNotARollback() {
        raise();
        manager.enlist(new Hook(FAIL, NOTHING));
        assertThrows(RuntimeException.class, manager::commit);
        assertEquals("E1", lines());
    }

    @Test
    void aFailureOfAnotherAfterCompletionParticipantIsStillACommit() {
        manager.enlistAfterCompletion(new Hook(FAIL, NOTHING));
        raise();
        assertThrows(RuntimeException.class, manager::commit);
        assertEquals("E1 C1", lines());
    }

    @Test
    void eventsRaisedDuringCompletionShareTheOutcome() {
        raise();
        manager.enlistPrepare(new Hook(this::raise, NOTHING));
        manager.enlistAfterCompletion(new Hook(this::raise, NOTHING));
        manager.commit();
        assertEquals("E1 E2 C1 C2 E3 C3", lines());
    }

    @Test
    void aFirstEventRaisedByAPrepareParticipantIsInDoubt() {
        manager.enlistPrepare(new Hook(this::raise, NOTHING));
        manager.commit();
        assertEquals("E1", lines());
    }

    @Test
    void aFirstEventRaisedAfterTheDatabaseCommittedIsInDoubt() {
        manager.enlistAfterCompletion(new Hook(this::raise, NOTHING));
        manager.commit();
        assertEquals("E1", lines());
    }

    @Test
    void anEventOutsideAnyTransactionIsCommittedAtOnce() {
        manager.commit();
        raise();
        assertEquals("E1 C1", lines());
    }

    @Test
    void aFirstEventRaisedAfterARollbackIsInDoubt() {
        manager.setRollbackOnly();
        manager.rollback();
        raise();
        assertEquals("E1", lines());
    }

    @Test
    void aLargeTransactionIsWrittenEarlyAndStillRolledBack() {
        var large = new Event();
        large.setError("x".repeat(AuditedTransaction.MAX_HELD_BYTES));
        factory.create(session).onEvent(large);
        assertEquals("E1", lines());

        raise();
        manager.rollback();
        assertEquals("E1 R1", lines());
    }

    @Test
    void anEventThatCannotBeSerialisedIsCountedNotThrown() {
        var huge = new Event();
        huge.setError("x".repeat(Inbox.MAX_EVENT_BYTES));
        factory.create(session).onEvent(huge);
        manager.commit();
        factory.close();
        assertEquals("M1", lines());
    }

    @Test
    void representationsFollowTheRealmUnlessAlwaysIsSet() {
        var always = new ListenerFactory();
        always.start(Map.of("AUDITWIRE_INBOX", folder.toString(), "AUDITWIRE_REPRESENTATIONS", "always"));
        var event = new AdminEvent();
        event.setRepresentation("{}");
        factory.create(session).onEvent(event, false);
        factory.create(session).onEvent(event, true);
        always.create(session).onEvent(event, false);
        manager.commit();
        always.close();

        assertFalse(bodies().get(0).contains("representation"));
        assertTrue(bodies().get(1).contains("representation"));
        assertTrue(bodies().get(2).contains("representation"));
    }

    @Test
    void withoutAnInboxTheListenerDoesNothing() {
        var unset = new ListenerFactory();
        unset.start(Map.of());
        unset.create(session).onEvent(new Event());
        manager.commit();
        unset.close();
        assertEquals("", lines());
    }

    /** Through a new listener each time, as Keycloak does for admin events. */
    private void raise() {
        factory.create(session).onEvent(new Event());
    }

    /** Runs where Hibernate flushes. */
    private static void beforeDatabaseCommit(Runnable flush) throws Exception {
        Sessions.JTA.getTransaction().registerSynchronization(new Synchronization() {
            @Override
            public void beforeCompletion() {
                flush.run();
            }

            @Override
            public void afterCompletion(int status) {}
        });
    }

    /** Each line's letter and number, such as "E1 C1". */
    private String lines() {
        return bodies().stream().map(body -> body.charAt(0) + body.split(" ")[1]).collect(Collectors.joining(" "));
    }

    private List<String> bodies() {
        try (var segments = Files.newDirectoryStream(folder, "*.inbox")) {
            var bodies = new ArrayList<String>();
            for (Path segment : segments) {
                Files.readAllLines(segment).stream().skip(1).forEach(line -> bodies.add(line.substring(9)));
            }
            return bodies;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
