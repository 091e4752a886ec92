package dev.auditwire.keycloak;

import jakarta.transaction.RollbackException;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.Transaction;
import org.keycloak.models.KeycloakSession;
import org.keycloak.transaction.JtaTransactionManagerLookup;

/**
 * Tells whether the database may have been asked to commit.
 *
 * <p>Keycloak says "rollback" whenever its commit throws: also when the database committed and another
 * participant failed, or when the answer to COMMIT was lost, which even the JTA status calls a rollback.
 * Only a failure before COMMIT is certain. JTA calls {@code beforeCompletion} just before COMMIT, and
 * stops at the first failure, so one registered last is not reached when Hibernate's flush is refused.
 */
final class CommitWitness implements Synchronization {
    private volatile boolean mayHaveCommitted;

    /** Whether the database's part of the transaction is known to be over. */
    static boolean isTooLate(KeycloakSession session) {
        try {
            return current(session) == null;
        } catch (Exception | LinkageError noJta) {
            return false;
        }
    }

    private static Transaction current(KeycloakSession session) throws SystemException {
        return session.getProvider(JtaTransactionManagerLookup.class).getTransactionManager().getTransaction();
    }

    /** Call when Keycloak is about to commit. */
    void watch(KeycloakSession session) {
        try {
            current(session).registerSynchronization(this);
        } catch (RollbackException doomed) {
            mayHaveCommitted = false;
        } catch (Exception | LinkageError noJta) {
            mayHaveCommitted = true;
        }
    }

    boolean mayHaveCommitted() {
        return mayHaveCommitted;
    }

    @Override
    public void beforeCompletion() {
        mayHaveCommitted = true;
    }

    @Override
    public void afterCompletion(int status) {}
}
