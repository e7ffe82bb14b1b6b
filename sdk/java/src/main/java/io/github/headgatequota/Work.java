package io.github.headgatequota;

/**
 * What runs under a reservation.
 *
 * @param <E> what it may throw
 */
@FunctionalInterface
public interface Work<E extends Exception> {
    void run(Permit permit) throws E;
}
