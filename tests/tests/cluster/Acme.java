import org.keycloak.Config;
import org.keycloak.events.EventListenerProvider;
import org.keycloak.events.EventListenerProviderFactory;
import org.keycloak.models.KeycloakSession;
import org.keycloak.models.KeycloakSessionFactory;

/** A provider that a user has built into their image. No realm uses it: it only has to stay listed. */
public final class Acme implements EventListenerProviderFactory {
    @Override
    public String getId() {
        return "acme";
    }

    @Override
    public EventListenerProvider create(KeycloakSession session) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void init(Config.Scope config) {}

    @Override
    public void postInit(KeycloakSessionFactory factory) {}

    @Override
    public void close() {}
}
