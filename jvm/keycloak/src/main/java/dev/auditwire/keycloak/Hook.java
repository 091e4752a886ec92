package dev.auditwire.keycloak;

import org.keycloak.models.KeycloakTransaction;

/** A participant in a Keycloak transaction that only wants to be told, and has no say in the outcome. */
record Hook(Runnable onCommit, Runnable onRollback) implements KeycloakTransaction {
    @Override
    public void begin() {}

    @Override
    public void commit() {
        onCommit.run();
    }

    @Override
    public void rollback() {
        onRollback.run();
    }

    @Override
    public void setRollbackOnly() {}

    @Override
    public boolean getRollbackOnly() {
        return false;
    }

    @Override
    public boolean isActive() {
        return true;
    }
}
