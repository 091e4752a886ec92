package dev.auditwire.keycloak;

import dev.auditwire.inbox.Inbox;
import java.util.ArrayList;
import java.util.List;
import org.keycloak.models.KeycloakSession;
import org.keycloak.models.KeycloakTransactionManager;

/**
 * The events of one Keycloak transaction: written just before the database commits, and marked after.
 * Like the session that holds it, it is used by one thread at a time.
 */
final class AuditedTransaction {
    private static final String ATTRIBUTE = AuditedTransaction.class.getName();
    /** An import can raise any number of events, so past this size they are written early. */
    static final int MAX_HELD_BYTES = 1 << 20;

    private enum State { OPEN, COMMITTING, COMMITTED, ROLLED_BACK, IN_DOUBT }

    private final Inbox inbox;
    private final CommitWitness witness = new CommitWitness();
    private final List<byte[]> held = new ArrayList<>();
    private final List<Inbox.Batch> unmarked = new ArrayList<>();
    private long heldBytes;
    private State state = State.OPEN;

    private AuditedTransaction(Inbox inbox) {
        this.inbox = inbox;
    }

    static void record(KeycloakSession session, Inbox inbox, byte[] event) {
        var transaction = session.getAttribute(ATTRIBUTE, AuditedTransaction.class);
        if (transaction == null) {
            transaction = new AuditedTransaction(inbox);
            if (transaction.join(session)) {
                session.setAttribute(ATTRIBUTE, transaction);
            }
        }
        transaction.add(event);
    }

    /** False if there is no transaction to join; the state is then the best that is known of the outcome. */
    private boolean join(KeycloakSession session) {
        KeycloakTransactionManager manager = session.getTransactionManager();
        if (!manager.isActive()) {
            // Nothing can undo the event now, but it may tell of work that was undone before.
            state = manager.getRollbackOnly() ? State.IN_DOUBT : State.COMMITTED;
            return false;
        }
        // Keycloak 26.4 does not refuse a late participant, but then fails the request.
        if (CommitWitness.isTooLate(session)) {
            state = State.IN_DOUBT;
            return false;
        }
        try {
            // Keycloak never tells a prepare participant the outcome, so that takes a second one.
            manager.enlistPrepare(new Hook(() -> prepare(session), () -> {}));
            manager.enlistAfterCompletion(new Hook(() -> finish(State.COMMITTED), this::failed));
            return true;
        } catch (IllegalStateException completionHasBegun) {
            state = State.IN_DOUBT;
            return false;
        }
    }

    private void add(byte[] event) {
        held.add(event);
        heldBytes += event.length;
        if (isOver()) {
            finish(state);
        } else if (state == State.COMMITTING || heldBytes >= MAX_HELD_BYTES) {
            writeAhead();
        }
    }

    private void prepare(KeycloakSession session) {
        state = State.COMMITTING;
        witness.watch(session);
        writeAhead();
    }

    private void failed() {
        finish(witness.mayHaveCommitted() ? State.IN_DOUBT : State.ROLLED_BACK);
    }

    private void finish(State outcome) {
        state = outcome;
        if (outcome == State.ROLLED_BACK) {
            held.clear();
        }
        writeAhead();
        for (Inbox.Batch batch : unmarked) {
            switch (outcome) {
                case COMMITTED -> batch.commit();
                case ROLLED_BACK -> batch.rollback();
                default -> batch.leaveInDoubt();
            }
        }
        unmarked.clear();
    }

    private void writeAhead() {
        if (!held.isEmpty()) {
            unmarked.add(inbox.writeAhead(held));
        }
        held.clear();
        heldBytes = 0;
    }

    private boolean isOver() {
        return state != State.OPEN && state != State.COMMITTING;
    }
}
