package io.github.headgatequota.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Checks each call of a bean's method, and throws {@link RateLimitedException} in place of one that is rejected.
 * It needs a {@link RateLimitPostProcessor}.
 *
 * <p>Expressions are SpEL, and can use arguments ({@code #name}, {@code #p0}) and beans ({@code @name}).
 * A call from within the same bean passes no proxy, and so is not limited. The servlet filter has no such gap.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface RateLimit {
    /** An expression for the user. */
    String user() default "";

    /** An expression for the address. */
    String ip() default "";

    /** An expression for a map, such as <code>{tier: #account.tier}</code>. */
    String attrs() default "";

    /** An expression for the cost. */
    String cost() default "";

    /** Plain text. The default is the class and method, as in Reports.export. */
    String endpoint() default "";
}
