<?php
/*
 * Shows upsells and cross-sells in their stored order, which WooCommerce otherwise shuffles, and each with eccr's
 * reason if reasons were imported. It hides those that cannot be bought: an export does not tell of passwords.
 *
 * Save this file as wp-content/mu-plugins/eccr.php.
 */
foreach ( array( 'upsells', 'cross_sells' ) as $eccr_slot ) {
	add_filter( "woocommerce_{$eccr_slot}_orderby", fn () => 'none' );
	add_filter( "woocommerce_{$eccr_slot}_order", fn () => 'asc' );
}

function eccr_unlocked( $ids ) {
	// Never where the list could be saved back: in the admin, the REST API, scheduled jobs and the command line.
	if ( ! did_action( 'template_redirect' ) ) {
		return $ids;
	}
	return array_values( array_filter( $ids, fn ( $id ) => ! post_password_required( $id ) ) );
}
add_filter( 'woocommerce_product_get_upsell_ids', 'eccr_unlocked' );
add_filter( 'woocommerce_product_get_cross_sell_ids', 'eccr_unlocked' );

function eccr_reason( $product, $in_cart ) {
	if ( ! $product ) {
		return '';
	}
	$field    = $in_cart ? 'eccr_cart_reasons' : 'eccr_reasons';
	$anchors  = $in_cart && WC()->cart ? array_column( WC()->cart->get_cart(), 'product_id' ) : array();
	$prefixes = array( 'id:' . $product->get_id() . ': ', str_replace( ',', '\\,', $product->get_sku() ) . ': ' );
	foreach ( array_merge( array( get_queried_object_id() ), $anchors ) as $anchor ) {
		foreach ( explode( "\n", (string) get_post_meta( $anchor, $field, true ) ) as $line ) {
			foreach ( $prefixes as $prefix ) {
				if ( 0 === strpos( $line, $prefix ) ) {
					return '<p class="eccr-reason">' . esc_html( substr( $line, strlen( $prefix ) ) ) . '</p>';
				}
			}
		}
	}
	return '';
}

// Classic templates.
add_action( 'woocommerce_after_shop_loop_item_title', function () {
	global $product;
	$loop = wc_get_loop_prop( 'name' );
	if ( 'up-sells' === $loop || 'cross-sells' === $loop ) {
		echo eccr_reason( $product, 'cross-sells' === $loop );
	}
} );

// The Upsells and Cross-sells collections of the Product Collection block. The default cart has the latter.
function eccr_collection( $block ) {
	$name = str_replace( 'woocommerce/product-collection/', '', $block['attrs']['collection'] ?? '' );
	return in_array( $name, array( 'upsells', 'cross-sells' ), true ) ? $name : null;
}

add_filter( 'render_block_data', function ( $block ) {
	if ( eccr_collection( $block ) ) {
		$block['attrs']['query']['orderBy'] = 'post__in';
	}
	return $block;
} );

add_filter( 'render_block_woocommerce/product-collection', function ( $html, $block ) {
	$name = eccr_collection( $block );
	if ( ! $name ) {
		return $html;
	}
	// Each product is a list item with the class post-ID. Its reason follows the first heading, which is its title.
	return preg_replace_callback(
		'#<li\s[^>]*?\bpost-(\d+)\b(?:(?!<li\s[^>]*?\bpost-\d).)*?</h[1-6]>#s',
		fn ( $found ) => $found[0] . eccr_reason( wc_get_product( $found[1] ), 'cross-sells' === $name ),
		$html
	) ?? $html;
}, 10, 2 );
